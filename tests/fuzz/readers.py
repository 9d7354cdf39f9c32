"""The readers of whole files, through their commands, so that what they read is also stored."""

import io
import json
import re
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath

from hypothesis import strategies as st

from diary.agents.setup import catalog
from diary.backup import bundle, bundle_config
from integrations.formats import diaries, ical, plain_csv
from integrations.formats import health as trackers
from integrations.formats.records import Options, Remark, Skipped
from integrations.formats.source import FormatError, Member, Question, Source
from tests.fuzz import parsers, sample_files, samples
from tests.fuzz.feeding import Target
from tests.fuzz.inputs import Json, as_lines, damaged, damaged_bytes, damaged_files, damaged_text, saved
from tests.support import transcripts


def bring_in(bench, files, *options):
    """It counts as accepted if something in it was a record."""
    report = bench.command("import", bench.files(files), *options, "--json")
    return bool(report and (json.loads(report)["added"] or json.loads(report)["present"]))


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), saved(content), zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def read(files):
    """Without storing anything, which is many times quicker."""
    source, options = Source(Path("export")), Options(parsers.NOW.tzinfo)
    for name, text in sorted(files.items()):
        source.members.append(Member(PurePosixPath(name), len(text), partial(io.BytesIO, saved(text)), source))
    for kind in (*trackers.FORMATS, *diaries.FORMATS, ical.FORMAT, plain_csv.FORMAT):
        if found := kind.find(source.members):
            return any(not isinstance(record, Skipped | Remark) for record in [*kind.read(found, source, options)])
    return False


def formats(_bench):
    for name, files in sample_files.EXPORTS.items():
        if name != "JSON Lines":
            yield Target(f"the reader of {name}", damaged_files(files), read, 6, (FormatError, Question))


def imports(bench):
    for name, files in sample_files.EXPORTS.items():
        assert bring_in(bench, files), f"The sample of {name} is not valid."
        yield Target(f"import of {name}", damaged_files(files), partial(bring_in, bench), 1)

    def unzip(data):
        return bench.command("import", bench.files({"export.zip": data}) / "export.zip", "--json")

    names = damaged_text("Daily/2024-03-09 Saturday.md", "journals/2024_03_09.md", "2024/03/09.txt", "9 Mar 2024.md")
    named = names.map(lambda name: zipped({name.encode(errors="replace").decode(): "[2024-03-09 21:15] Tea"}))
    yield Target("names in a zip", named, unzip, 3)
    yield Target("a damaged zip", damaged_bytes(zipped(sample_files.EXPORTS["Logseq"] | {"é.md": "a"})), unzip, 5)


def own_files(bench):
    """Recall's own exports and bundles, damaged on the way back."""
    bench.fill()

    def export(kind, name):
        bench.command("export", path := bench.files({"x": ""}) / name, "--format", kind)
        return path

    lines = [json.loads(line) for line in bench.command("export", "-").splitlines()]
    header, entry = lines[0], next(line for line in lines if line["type"] == "entry")
    for kind, line in {line["type"]: line for line in lines[::-1]}.items():
        before, after = [header] * (line is not header), [entry] * (kind in ("revision", header["type"]))
        sample = Json([line], lambda value, a=before, b=after: as_lines(a) + as_lines(value) + as_lines(b))
        yield Target(
            f"import of Recall's {kind} line", damaged_files({"recall.jsonl": sample}), partial(bring_in, bench), 3
        )
    sheet = "".join(export("csv", "health.csv").read_text().splitlines(keepends=True)[:5])
    yield Target("import of Recall's CSV", damaged_files({"health.csv": sheet}), partial(bring_in, bench), 2)
    day = next(export("markdown", "days").rglob("2026-03-04.md"))
    yield Target("import of Recall's Markdown", damaged_files({day.name: day.read_text()}), partial(bring_in, bench), 2)

    def unpack(data):
        """It is never restored, so nothing that its config names is used."""
        folder = bench.files({"bundle.zip": data, "out/a": ""})
        if bundle.is_bundle(folder / "bundle.zip"):
            bundle.unpack(folder / "bundle.zip", folder / "out")
            return bundle_config.read(folder / "out")
        return False

    packed = {
        bundle.MANIFEST: Json({"format": 1, "files": [bundle.DATABASE]}),
        bundle.DATABASE: "",
        bundle.CONFIG: Json(samples.CONFIG),
    }
    yield Target("bundles", damaged_files(packed).map(zipped) | damaged_bytes(zipped(packed)), unpack, 20)

    def export_all(kind):
        export(kind, {"csv": "a.csv", "ical": "a.ics"}.get(kind, "a"))

    yield Target("exports of what came in", st.sampled_from(["jsonl", "markdown", "csv", "ical"]), export_all, 4, ())


def transcript(bench):
    work = transcripts.Transcript(bench.folder.parent / "sample", bench.repo, "SESSION")
    work.person(samples.PROMPTS[1]).tool("Bash", "1 failed", command="A=1 time pytest; curl x")
    work.agent("The root cause is that the cache is stale.").add("system", subtype="compact_boundary")
    work.add("attachment", attachment={"type": "queued_command", "prompt": samples.PROMPTS[0]})
    work.tool("mcp__recall__diary", action="get", id=1, secret="a secret of some length")
    lines = re.sub(r"toolu_\w+", "toolu_a", work.path.read_text()).splitlines()
    return Json(
        [json.loads(line) | {"uuid": f"SESSION-{number}", "cwd": "/src"} for number, line in enumerate(lines)], as_lines
    )


def rollout(bench):
    work = transcripts.Rollout(bench.folder.parent / "sample", "/src", "SESSION").person(samples.PROMPTS[1])
    work.tool("exec_command", "1 failed", cmd="pytest").agent("The root cause is that the cache is stale.")
    work.event("CommandExecution", command=["bash", "-lc", "pytest"], aggregated_output="1 passed", exit_code=0)
    work.event("McpToolCall", server="recall", tool="memory", arguments={}, result={}, duration={"secs": 1})
    work.item("custom_tool_call", name="exec", input="tools.mcp__recall__diary()").add("turn_context", cwd="/src")
    lines = re.sub(r'call_[0-9a-f]{32}|[0-9a-f-]{36}(?=")', "a", work.path.read_text()).splitlines()
    return Json([*map(json.loads, lines)], as_lines)


def index(bench, text, place="project/{}.jsonl"):
    """As a new agent session. A record's folder is only ever one inside the scratch home."""
    name = f"s{bench.files({'x': ''}).name}"
    path = bench.folder.parent / "transcripts" / place.format(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(saved(text.replace("SESSION", name).replace('"cwd": "', f'"cwd": "{bench.repo}/x')))
    try:
        transcripts.index(bench.home, path.parent.parent)
    finally:
        path.unlink()


def agent_files(bench):
    yield Target("transcripts", damaged(transcript(bench)), partial(index, bench), 8, ())
    yield Target("rollouts", damaged(rollout(bench)), partial(index, bench, place="2026/rollout-{}.jsonl"), 8, ())

    def wire(agent, place, text):
        place.path.parent.mkdir(parents=True, exist_ok=True)
        place.path.write_bytes(saved(text))
        try:
            return all(bench.command("setup", "--agent", agent, *undo, "--json") for undo in ([], ["--uninstall"]))
        finally:
            place.path.unlink(missing_ok=True)

    for agent in catalog.agents().values():
        for place in agent.places:
            assert place.path.is_relative_to(bench.folder.parent)
            sample = sample_files.AGENT_FILES.get(place.path.suffix, sample_files.AGENT_FILES[".md"])
            yield Target(f"setup of {agent.name}'s {place.part}", damaged(sample), partial(wire, agent.name, place), 1)
