import unittest

from shop.stock import reserve


class StockTest(unittest.TestCase):
    def test_takes_from_the_shelf(self):
        shelf = {"rope": 3}
        reserve(shelf, "rope", 2)
        self.assertEqual(shelf, {"rope": 1})
