"""The peer: AccaSim's EASY on a log, for Python 3.8. Arguments: the SWF file and its number of processors."""

import json
import sys
from pathlib import Path

from accasim.base.allocator_class import FirstFit
from accasim.base.scheduler_class import EASYBackfilling
from accasim.base.simulator_class import Simulator

system = {
    "groups": {"node": {"core": 1}},
    "resources": {"node": int(sys.argv[2])},
    "equivalence": {"processor": {"core": 1}},
}
Path("system.json").write_text(json.dumps(system))
simulator = Simulator(
    sys.argv[1], "system.json", EASYBackfilling(FirstFit()), RESULTS_FOLDER_PATH="accasim", LOG_LEVEL="ERROR"
)
simulator.start_simulation(system_status=False)
