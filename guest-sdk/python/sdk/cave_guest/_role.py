"""Roles: the code that drives a model through one assignment."""

from collections.abc import Callable
from typing import Self, TypeVar

from . import model, team, toolbox
from ._error import Error

_Role = TypeVar("_Role", bound=Callable[[str], str])

ROLES: list[Callable[[str], str]] = []

_CAVEMAN = (
    "Write tersely: [thing] [action] [result]. [next step]. No pleasantries, filler, arrows or "
    "narration. Keep code, paths, commands and errors exact."
)

# A model that damages this many replies in a row is not going to recover.
_MAX_DAMAGED = 3

# What is wrong with a reply, and what to tell the model about it.
_DAMAGE: dict[model.Stop, tuple[str, str]] = {
    "length": (
        "were cut off at the output limit; raise the model's `max_output`, or `output.max_tokens`",
        "Your reply was cut off at the output limit, and nothing ran. Send less at once.",
    ),
    "broken_call": (
        "held a call whose arguments were not JSON",
        "A call's arguments were not valid JSON, and nothing ran. Send less at once.",
    ),
    "call_as_text": (
        "wrote a tool call as text; if this model always does, set its `text_tool_calls`",
        "You wrote a tool call as text, and nothing ran. Make a real tool call.",
    ),
}


def role(function: _Role) -> _Role:
    """Makes a function from a task to a report this component's role."""
    ROLES.append(function)
    return function


class Brief:
    """A system prompt and a first message, built from what the host knows of the agent.

    `charter` says what the role does. The agent's scope, style and instructions, the task, the
    reports that came before and its orders are added to it. What changes least comes first, so
    that a provider's prefix cache holds across assignments.
    """

    def __init__(self, charter: str, task: str) -> None:
        self._system = "\n".join([charter, *_standing(team.me())])
        self._sections: list[str] = []
        self._documents: list[tuple[str, str]] = []
        self.section("Task", task)
        for report in team.reports():
            self.section(f"From {report.agent}", report.text)
        self.section("For you now", team.orders() or "")

    def section(self, title: str, text: str) -> Self:
        """Adds a titled part to the first message, unless it is empty."""
        if text.strip():
            self._sections.append(f"## {title}\n{text.rstrip()}")
        return self

    def attach(self, title: str, text: str) -> Self:
        """Adds a document, which the host pages if it is long."""
        self._documents.append((title, text))
        return self

    def open(self) -> model.Conversation:
        """A conversation that is ready for the model's first reply."""
        conversation = model.Conversation(self._system)
        conversation.say("\n\n".join(self._sections))
        for title, text in self._documents:
            conversation.attach(title, text)
        return conversation


def _standing(me: team.Agent) -> list[str]:
    lines = []
    if me.scope:
        lines.append(f"You may write only: {', '.join(me.scope)}.")
    if any(tool.name == "run_command" for tool in toolbox.tools()):
        lines.append(f"Commands: {', '.join(me.commands)}.")
    if me.peers:
        lines.append(f"Peers: {', '.join(me.peers)}.")
    if me.flags:
        lines.append(f"Flags: {', '.join(me.flags)}.")
    if me.verify is not None:
        lines.append(f"The host runs `{me.verify}` itself, so you need not.")
    if me.style == "caveman":
        lines.append(_CAVEMAN)
    if me.instructions:
        lines.append(me.instructions)
    return lines


def converse(brief: Brief, is_report: Callable[[str], bool] = lambda _: False) -> str:
    """The usual loop: ask the model, run its calls, and submit its report until one is accepted.

    A reply without calls is a report. One with calls is too, which saves a request, if they all
    succeed and `is_report` holds for its text.
    """
    conversation = brief.open()
    damaged = 0
    while True:
        reply = conversation.next()
        if reply.stop == "refusal":
            raise Error(f"the model refused. {reply.text}".strip())
        if reply.stop != "end":
            fault, advice = _DAMAGE[reply.stop]
            damaged += 1
            if damaged == _MAX_DAMAGED:
                raise Error(f"{_MAX_DAMAGED} replies in a row {fault}")
            conversation.say(advice)
            continue
        damaged = 0

        if reply.calls:
            outcomes = toolbox.run(reply.calls)
            conversation.answer(outcomes)
            if any(outcome.is_error for outcome in outcomes) or not is_report(reply.text):
                continue
        objection = team.submit(reply.text)
        if objection is None:
            return reply.text
        conversation.say(objection)
