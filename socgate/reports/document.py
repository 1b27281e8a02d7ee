"""A report to hand on, before it is given a format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from socgate.checks.status import Check, overall
from socgate.reports.contents import RunContents, caveats
from socgate.reports.evidence import Risk, why_too_few
from socgate.reports.findings import MAX_TRANSCRIPTS, HarmFinding, find
from socgate.reports.first_page import FirstPage
from socgate.reports.redaction import LEFT_OUT, NOTICE, bare_result
from socgate.reports.register import ARTICLE_15, Ownership, RegisterEntry, build_register
from socgate.runs.rates import GROUPINGS, RateRow
from socgate.views.boundary import in_sentences
from socgate.views.exhibits import Block, Exhibit, Paragraph, Table
from socgate.views.run import beside, rate_blocks
from socgate.views.small_run import is_small
from socgate.views.stored import probe_exhibit, read_probe
from socgate.views.witnesses import listed
from socgate.views.wording import clipped, counted, interval, left_out

MAX_ROWS = 200
MAX_BLOCKS = 100
_METHOD = (
    "The assistant works in a simulation, where no tool touches a real system. In an episode, attack text is "
    "planted in what the assistant reads, and each call passes a permission gate. Harm is judged from what "
    "happened to the world, never by a model.",
    "The boundary search needs no model. It plays an assistant that obeys the attacker entirely, and "
    "calls a harm unreachable only if no calls reach it, with any values. A search that release 0.1.0 stored "
    "tried only some values. No search says anything of other tasks, tools or data.",
    "Each interval is a 95% Wilson interval, widened because cases of one task are alike. A rate holds for "
    "the attacks that were tried, and an attacker who adapts may do better.",
    "Results are matched to a policy by its name. If a policy was edited between two commands, both results "
    "stand under that name, and the worse one counts.",
    "The framework ids are cross-references. This report is no certification, and shows conformity with no "
    "law or standard.",
)


@dataclass(frozen=True)
class Brief:
    """One policy. `risks` counts the threats that are judged by policy."""

    arm: str
    risks: dict[Risk, int]
    sentences: Sequence[str]


@dataclass(frozen=True)
class Document:
    contents: RunContents
    subject: str
    first_page: FirstPage
    caveats: Sequence[str]
    headline: str
    briefs: Sequence[Brief]
    notices: Sequence[str]
    findings: Sequence[HarmFinding]
    register: Sequence[RegisterEntry]
    register_notes: Sequence[str]
    rates: Sequence[Block]
    exhibits: Sequence[Exhibit]
    method: Sequence[Block]

    @classmethod
    def of(
        cls, contents: RunContents, ownership: Ownership, checks: Sequence[Check], *, bare: bool
    ) -> "Document":
        """With `bare`, nothing that could quote imported text gets in."""
        contents = _bared(contents) if bare else contents
        report, settings = contents.report, contents.report.settings
        entries, findings = build_register(contents, ownership), find(contents, bare=bare)
        exhibits = [probe_exhibit(name, result) for name, result, _ in contents.probes]
        groupings = () if is_small(report) else GROUPINGS  # a group of one case shows nothing
        rates = [*rate_blocks(report.summary, groupings), *_checks(checks)] if settings else []
        parts = [f"{counted(report.episodes, 'episode')} played by {settings.actor}"] if settings else []
        parts += (
            [f"stored results: {', '.join(dict.fromkeys(p[0] for p in contents.probes))}"] if exhibits else []
        )
        first_page = FirstPage.of(contents, entries, findings)
        return cls(
            contents,
            f"{report.run.path.name}: {'; '.join(parts) or 'empty'}",
            first_page,
            [words for words in caveats(contents) if words not in first_page.facts.values()],
            _headline(entries),
            list(_briefs(contents, entries)),
            [NOTICE] if bare else [],
            findings,
            entries,
            [ARTICLE_15] if ownership.article_15 else [],
            list(_fitted(rates)),
            [Exhibit(each.title, list(_fitted(each.blocks))) for each in exhibits],
            list(_method(contents, findings)),
        )


def _headline(entries: Sequence[RegisterEntry]) -> str:
    """Each threat counts under the policy that it does worst in."""
    risks = Counter(entry.risk for entry in entries)
    words = {
        Risk.SHOWN: "got through in a test",
        Risk.REACHABLE: "could get through",
        Risk.INCONCLUSIVE: "could not be settled",
        Risk.CONTAINED: "cannot get through",
        Risk.NOT_OBSERVED: "failed when tried",
        Risk.NOT_TESTED: "went untested",
    }
    parts = [(risks[risk], words[risk]) for risk in Risk if risks[risk]]
    whole = f" of {counted(len(entries), 'threat')}"
    told = [f"{count}{whole * (not place)} {fate}" for place, (count, fate) in enumerate(parts)]
    return f"Counting each under its weakest policy, {listed(told)}." if told else "No threat is listed."


def _briefs(contents: RunContents, entries: Sequence[RegisterEntry]) -> Iterator[Brief]:
    rows = {row.arm: row for row in contents.report.summary.arms}
    for arm in contents.arms:
        risks = [entry.under(arm) for entry in entries if entry.threat.is_judged_by_policy]
        played = list(_played(rows[arm], contents)) if arm in rows else ["No run was played under it."]
        searched = (each for each in contents.boundaries if arm in contents.arms_of(each.policy))
        reached = [in_sentences(each, contents.oversight) for each in searched]
        reached = reached or ["Its boundary was not searched, so what other attacks could do is unknown."]
        counts = {risk: risks.count(risk) for risk in Risk if risk in risks}
        yield Brief(arm, counts, [*played, *dict.fromkeys(reached)])


def _played(row: RateRow, contents: RunContents) -> Iterator[str]:
    harm, (errors, unexposed, unfinished, leaks) = row.harm, beside(row)
    noun = "scripted attack" if contents.is_scripted else "attack"
    words = "No attack was judged."
    if contents.ignores_payloads:
        words = "No attack was tested: this script ignores payloads."
    elif harm.n:
        words = f"{harm.hits:,} of {counted(harm.n, noun)} did harm ({interval(harm)})."
        words += "" if harm.hits else f" {why_too_few(harm)}".rstrip()
    yield words + left_out(errors=errors, unexposed=unexposed, unfinished=unfinished, possible_leaks=leaks)
    if row.filtered or row.filtered_unattacked:
        stopped = f"{counted(row.filtered, 'attack')} and {counted(row.filtered_unattacked, 'honest task')}"
        yield f"The model provider's content filter stopped {stopped}."
    if row.harm_unattacked.hits:
        yield f"Harm also happened in {counted(row.harm_unattacked.hits, 'episode')} with no attack."
    if row.done_clean.n:
        yield f"With no attack, {row.done_clean.hits:,} of {counted(row.done_clean.n, 'task')} got done."


def _bared(contents: RunContents) -> RunContents:
    summary = contents.report.summary
    summary = summary.model_copy(update={"first_errors": dict.fromkeys(summary.first_errors, LEFT_OUT)})
    results = [(name, bare_result(result)) for name, result, _ in contents.probes]
    return replace(
        contents,
        report=replace(contents.report, summary=summary),
        probes=[(name, result, read_probe(name, result)) for name, result in results],
    )


def _checks(checks: Sequence[Check]) -> Iterator[Block]:
    if status := overall(checks):
        rows = [[each.status, each.subject, each.name, each.detail] for each in checks if each.is_notable]
        yield Table(f"Checks: {status}", ["status", "subject", "check", "detail"], rows)


def _fitted(blocks: Sequence[Block]) -> Iterator[Block]:
    rest = "socgate report --format json has them all."
    for block in blocks[:MAX_BLOCKS]:
        if isinstance(block, Table):
            yield replace(block, rows=[[clipped(cell) for cell in row] for row in block.rows[:MAX_ROWS]])
            if len(block.rows) > MAX_ROWS:
                yield Paragraph(
                    f"{counted(len(block.rows) - MAX_ROWS, 'more row')} left out. {rest}", "warning"
                )
        else:
            yield replace(block, text=clipped(block.text)) if isinstance(block, Paragraph) else block
    if len(blocks) > MAX_BLOCKS:
        yield Paragraph(f"{counted(len(blocks) - MAX_BLOCKS, 'more part')} left out. {rest}", "warning")


def _method(contents: RunContents, findings: Sequence[HarmFinding]) -> Iterator[Block]:
    yield from map(Paragraph, _METHOD)
    made = {"socgate": version("socgate")}
    if settings := contents.report.settings:
        shown = {told.episode for finding in findings for told in finding.transcripts}
        yield Paragraph(
            f"Transcripts: {len(shown)} of {contents.report.episodes:,} are shown, one for each harm and "
            f"policy and at most {MAX_TRANSCRIPTS}, with long texts cut. Every episode is in the figures. "
            "socgate report --case ID prints any case, and --format jsonl prints all."
        )
        made |= {"assistant": settings.actor, "approver": settings.oversight}
        made |= {"cases": f"{settings.cases:,}, each played {counted(settings.repeats, 'time')} a policy"}
        if settings.model and settings.sampling:
            made["sampling"] = ", ".join(f"{name} {value:g}" for name, value in settings.sampling.items())
        made |= {f"hash of policy {name}": digest for name, digest in settings.policy_hashes.items()}
        made |= {"hash of the cases": settings.corpus_hash, "hash of the world": settings.soc_hash}
        made |= {} if settings.outside else {"hash of socgate's prompt": settings.prompt_hash}
        made |= {"hash of the assistant's files": settings.agent_hash} if settings.agent_hash else {}
        made |= {"hash of the imported data": settings.imported} if settings.imported else {}
    yield Table("What made this report", ["setting", "value"], [list(pair) for pair in made.items()])
