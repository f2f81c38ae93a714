"""The best choice of deadlines, by CP-SAT. It runs in the peer's environment, on JSON.

Tasks may be cut anywhere, so no real schedule is worth more.
"""

import json
import sys

from ortools.sat.python import cp_model


def best(tasks: list[dict], free_until: list[int]) -> list[str]:
    model, days = cp_model.CpModel(), range(len(free_until))
    done = {(t["uuid"], day): model.new_bool_var("") for t in tasks for day in days}
    for day in days:
        model.add(sum(t["minutes"] * done[t["uuid"], day] for t in tasks) <= free_until[day])
        for task in tasks:
            for blocker in task["depends"]:
                model.add_implication(done[task["uuid"], day], done[blocker, day])
            if day:
                model.add_implication(done[task["uuid"], day - 1], done[task["uuid"], day])
    due = [task for task in tasks if task["day"] is not None]
    # Of choices that are worth the same, the one with most deadlines.
    model.maximize(sum((1000 * t["value"] + 1) * done[t["uuid"], t["day"]] for t in due))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    if solver.solve(model) != cp_model.OPTIMAL:
        raise SystemExit("CP-SAT proved no optimum.")
    return [task["uuid"] for task in due if solver.value(done[task["uuid"], task["day"]])]


if __name__ == "__main__":
    json.dump([best(**week) for week in json.load(sys.stdin)], sys.stdout)
