from tests.demo.narration import Narrator
from tests.demo.orchestrator import Orchestrator
from tests.demo.proof import Proof
from tests.demo.stage import staged


def show(folder):
    """Raises if anything is not as it should be. Gives what was proved."""
    narrator = Narrator()
    narrator.heading("Setting up")
    with staged(folder, narrator.say) as stage:
        narrator.heading("The fleet at work")
        fleet = Orchestrator(stage, narrator.say, narrator.event)
        with fleet.client:
            fleet.run()
            narrator.heading("Checking what came of it")
            proved = []
            for check in Proof(stage, fleet).checks:
                proved.append(check())
                narrator.say("true", proved[-1], "green")
    return proved
