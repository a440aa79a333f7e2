import unittest

from shop.prices import discounted


class PricesTest(unittest.TestCase):
    def test_rounds_down(self):
        self.assertEqual(discounted(999, 10), 899)
