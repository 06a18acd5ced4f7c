"""Turns away a flood of calls. These refusals are not recorded, or the flood would fill the disk."""

from collections import defaultdict

from tabwarden.calls.agents import MAX_AGENTS, Agent
from tabwarden.rates import Allowance, Rate
from tabwarden.reply import Reply

CALLS_OF_AN_AGENT = Rate(5000, 100)
CALLS_IN_ALL = Rate(20_000, 400)


class Admission:
    def __init__(self) -> None:
        self._each: defaultdict[Agent, Allowance] = defaultdict(lambda: Allowance(CALLS_OF_AN_AGENT))
        self._all = Allowance(CALLS_IN_ALL)

    def refusal(self, agent: Agent) -> Reply | None:
        """None for a call that may go on. No flood locks the operator out."""
        if agent.is_operator:
            return None
        later = "Nothing was done, and your tickets stay open. Wait a second, then call again."
        if agent.is_surplus:
            problem = f"A session may have {MAX_AGENTS:,} agents. Use a name that it knows, or restart it."
        elif not self._each[agent].spend():
            problem = f"The limit on an agent's calls is {CALLS_OF_AN_AGENT}. {later}"
        elif not self._all.spend():
            problem = f"The limit on all agents' calls together is {CALLS_IN_ALL}. {later}"
        else:
            return None
        return Reply(status="refused", reason="busy", text=f"refused (busy): {problem}")
