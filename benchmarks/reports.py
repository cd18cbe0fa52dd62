"""Run `vpr evaluate --stress`, and set the results of several runs side by side."""

import json

from vpr_ros.cli.main import main


def evaluate(report, *arguments):
    if code := main(["evaluate", *map(str, arguments), "--stress", "-o", str(report)]):
        raise SystemExit(code)
    return json.loads(report.with_suffix(".json").read_text())["results"]


def print_table(columns, figure, with_mean=False):
    """In Markdown, with a row for each descriptor and matcher."""
    rows = {}
    for heading, results in columns.items():
        for each in results:
            name = f"{each['descriptor']} | {each['matcher']}{' (offline)' * each['is_offline']}"
            rows.setdefault(name, {})[heading] = each[figure]
    headings = [*columns, *["mean"] * with_mean]
    print(f"| descriptor | matcher | {' | '.join(headings)} |\n|{'---|' * (2 + len(headings))}")
    for name, values in rows.items():
        values["mean"] = sum(values.values()) / len(values)
        print(f"| {name} | {' | '.join(f'{values[each]:.2f}' if each in values else '' for each in headings)} |")
