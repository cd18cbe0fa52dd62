"""The shipped configuration and the docs agree with the code."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from vpr_ros.cli.main import VERBS, parser
from vpr_ros.match import COLUMNS, Reason
from vpr_ros.settings import LocalizationNodeSettings, LocalizerSettings, MapperSettings, MappingNodeSettings
from vpr_ros.storage import schema

ROOT = Path(__file__).parents[1]
GROUPS = {
    "mapping": (MappingNodeSettings, MapperSettings),
    "localization": (LocalizationNodeSettings, LocalizerSettings),
}


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def options(mode):
    return [option for group in GROUPS[mode] for option in group.options()]


def table(heading):
    """The rows under a heading of docs/nodes.md, by their first cell."""
    section = text("docs/nodes.md").partition(f"# {heading}\n")[2].partition("\n#")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in section.splitlines() if line.startswith("| `")]
    return {row[0].strip("`"): row[1:] for row in rows}


@pytest.mark.parametrize("mode", GROUPS)
def test_the_parameter_file_holds_every_default(mode):
    listed = yaml.safe_load(text(f"config/{mode}.yaml"))["/**"]["ros__parameters"]
    assert listed == {name: list(value) if isinstance(value, tuple) else value for name, value, *_ in options(mode)}


@pytest.mark.parametrize("mode", GROUPS)
def test_the_docs_list_every_parameter(mode):
    listed = {**table("Parameters of both nodes"), **table(f"Parameters of {mode}_node")}
    assert set(listed) == {option.name for option in options(mode)}
    for name, default, meaning, limits in options(mode):
        shown = yaml.safe_load(listed[name][0].strip("`"))
        assert shown == (list(default) if isinstance(default, tuple) else default)
        assert listed[name][1:] == ["{:g} to {:g}".format(*limits) if limits else "", meaning]


@pytest.mark.parametrize("mode", GROUPS)
def test_the_docs_and_rviz_name_the_topics_and_services_of_a_running_node(robot, map_path, tmp_path, mode):
    robot.start(f"{mode}_node", map=map_path if mode == "localization" else tmp_path / "a.vprmap")
    node, graph = (f"vpr_{mode}", robot.namespace), robot.node
    robot.until(lambda: node in graph.get_node_names_and_namespaces() and graph.count_subscribers("image"))
    robot.wait(1.0)
    ends = (
        graph.get_publisher_names_and_types_by_node,
        graph.get_subscriber_names_and_types_by_node,
        graph.get_service_names_and_types_by_node,
    )
    found = {
        name.replace(f"{robot.namespace}/vpr_{mode}", "~").removeprefix(f"{robot.namespace}/"): re.sub(
            "/(msg|srv)", "", types[0]
        )
        for end in ends
        for name, types in end(*node)
        if not types[0].startswith(("rcl_interfaces", "lifecycle_msgs", "type_description"))
    }
    documented = table(f"Topics and services of {mode}_node")
    assert found == {name: row[1].strip("`") for name, row in documented.items() if name != "/tf"}

    for display in yaml.safe_load(text(f"config/{mode}.rviz"))["Visualization Manager"]["Displays"][1:]:
        topic = display["Topic"]["Value"].replace(f"vpr_{mode}", "~")
        assert display["Class"].partition("/")[2] in found[topic]
        assert (display["Topic"]["Durability Policy"] == "Transient Local") == ("latched" in documented[topic][0])


def test_the_docs_name_every_flag_column_reason_and_table():
    verbs = parser()._subparsers._group_actions[0].choices
    flags = {action.option_strings[-1] for verb in verbs.values() for action in verb._actions if action.option_strings}
    assert len(verbs) == len(VERBS)
    assert [
        flag for flag in flags - {"--help", "--output", "--overwrite"} if f"`{flag}" not in text("docs/cli.md")
    ] == []
    assert [word for word in (*COLUMNS, *filter(None, Reason)) if f"`{word}`" not in text("docs/matches.md")] == []
    assert [
        name
        for name in re.findall(r"TABLE (\w+)", "".join(schema.FORMATS))
        if f"`{name}`" not in text("docs/map-format.md")
    ] == []


def test_the_two_version_numbers_agree():
    assert f'version="{ElementTree.parse(ROOT / "package.xml").findtext("version")}"' in text("setup.py")
