"""The `messages` benchmark's conversation, through cave-teams' runner, log and guardrails.

Takes a number of messages and a folder for the log. Prints the seconds from the leader's first
call to its last. host/src/bench/messages.rs installs the package and runs this.
"""

import importlib
import json
import sys
import time
from types import SimpleNamespace

MEMBERS = ("writer", "critic")


def converse(messages: int, folder: str) -> float:
    # By name, so that this file type-checks where the package is not installed.
    cave = importlib.import_module("cave_teams")
    dispatches = messages // 2
    calls: list[float] = []

    def leader(_prompt: str) -> str:
        turn = len(calls)
        calls.append(time.perf_counter())
        if turn < dispatches:
            return json.dumps({"to": MEMBERS[turn % 2], "prompt": f"Take turn {turn}."})
        return json.dumps({"end": True, "report": "Done."})

    def member(_prompt: str) -> str:
        return "Done."

    flow = cave.seq(*map(cave.AgentRef, MEMBERS))
    result = cave.run_team(
        SimpleNamespace(build=lambda: flow),
        "Take turns.",
        cave.llm_leader(leader),
        dict.fromkeys(MEMBERS, member),
        folder,
        max_steps=dispatches + 1,
    )
    logged = len(result["messages"])
    if not result["ok"] or logged != messages:
        sys.exit(f"it logged {logged} of {messages} messages: {result.get('error')}")
    return calls[dispatches] - calls[0]


if __name__ == "__main__":
    print(converse(int(sys.argv[1]), sys.argv[2]))
