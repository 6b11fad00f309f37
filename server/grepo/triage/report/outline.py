"""What a report says."""

from urllib.parse import quote

from grepo.formats.permalinks import Permalinks
from grepo.operations.wording import count, short
from grepo.triage.answering import Triage
from grepo.triage.findings import Finding, Findings, Suspect
from grepo.triage.report.blocks import Cell, Line, Report, Row, Section, Span, Table
from grepo_indexer.escapes import encodable


def summary(findings: Findings) -> str:
    counts = [
        f"{count(len(findings.duplicates()), 'group')} of likely duplicates",
        count(len(findings.hot_spots()), "hot spot"),
        f"{len(findings.unsure):,} unsure",
    ]
    bad = f" Left out {count(len(findings.bad_rows), 'row')}." if findings.bad_rows else ""
    return f"{count(len(findings.answered), 'issue')}: {', '.join(counts)}.{bad}"


def outline(triage: Triage) -> Report:
    backlog, findings = triage.backlog, triage.findings
    left = len(backlog.rows) - len(findings.answered) - len(findings.bad_rows)
    code = "the working tree" if triage.is_of_worktree else "the code"
    commit = f" at {short(findings.commit)}" if findings.commit else ""
    notes = [
        *([f"this is incomplete: it stopped with {count(left, 'row')} to go"] if left else []),
        *([backlog.cut_short] if backlog.cut_short else []),
        *backlog.notes,
        *triage.owners.notes,
        *findings.common_notes(),
    ]
    paragraphs = [
        f"{summary(findings)} From {backlog.name}, searched in {code}{commit}.",
        *(f"Note: {note}." for note in notes),
    ]
    sections = _Sections(triage)
    found = [
        sections.duplicates(),
        sections.fixed(),
        sections.hot_spots(),
        *([sections.owners(triage.owners.path)] if triage.owners.path else []),
        sections.sure(),
        sections.unsure(),
        sections.bad_rows(),
    ]
    title = f"Triage of {triage.repository.root.name.removesuffix('.git')}"
    return Report(title, paragraphs, [it for it in found if any(t.rows for t in it.tables)])


class _Sections:
    def __init__(self, triage: Triage) -> None:
        self._findings = triage.findings
        self._links = Permalinks(triage.repository, triage.findings.commit, triage.is_of_worktree)
        self._common_notes = set(triage.findings.common_notes())

    def duplicates(self) -> Section:
        rows = [
            Row([self._place(group[0].suspects[0]), [_named(it) for it in group]])
            for group in self._findings.duplicates()
        ]
        text = (
            "Their suspects and their words are alike. Read them side by side before closing one."
        )
        return Section("Likely duplicates", text, [Table(("Suspect", "Issues"), rows)])

    def fixed(self) -> Section:
        rows = [
            Row([[_named(it)], [[Span(it.sign_of_fix)]]])
            for it in self._findings.answered
            if it.sign_of_fix
        ]
        text = (
            "A commit like the issue has changed its first suspect. Ask whether it still happens."
        )
        return Section("May be fixed already", text, [Table(("Issue", "Change"), rows)])

    def hot_spots(self) -> Section:
        places = [
            Row([self._place(group[0].suspects[0]), _number(group), list(map(_named, group))])
            for group in self._findings.hot_spots()
        ]
        files = [
            Row([[[self._file(group[0].suspects[0].path)]], _number(group), _ids(group)])
            for group in self._findings.hot_files()
        ]
        tables = [
            Table(("Suspect", "Count", "Issues"), places),
            Table(("File", "Count", "Issues"), files),
        ]
        text = "Code that is the first suspect of several issues. Unsure issues do not count."
        return Section("Hot spots", text, [table for table in tables if table.rows])

    def owners(self, path: str) -> Section:
        rows = []
        for owners, group in self._findings.by_owner().items():
            names = [[Span(owner, is_code=True)] for owner in owners] or [[Span("Nobody")]]
            rows.append(Row([names, _number(group), list(map(_named, group))]))
        text = f"Whom {path} names for each issue's first suspect. Unsure issues are left out."
        return Section("Owners", text, [Table(("Owner", "Count", "Issues"), rows)])

    def sure(self) -> Section:
        ordered = sorted(
            self._findings.sure, key=lambda it: (it.suspects[0].path, it.suspects[0].start_line)
        )
        text = "Each suspect has the chance that the fix changes it."
        return Section("Issues by suspect", text, [self._table(ordered)])

    def unsure(self) -> Section:
        text = (
            "No suspect stands out. A traceback, the exact message or the names of what was called "
            "would help."
        )
        return Section("Unsure", text, [self._table(self._findings.unsure)])

    def bad_rows(self) -> Section:
        rows = [
            Row([[[Span(text)]] for text in (row.place, str(row.id or ""), row.problem)])
            for row in self._findings.bad_rows
        ]
        text = "These could not be read as issues."
        return Section("Left out", text, [Table(("Where", "Id", "Why"), rows)])

    def _table(self, findings: list[Finding]) -> Table:
        rows = [Row([self._issue(it), self._suspects(it)], _anchor(it)) for it in findings]
        return Table(("Issue", "Suspects"), rows)

    def _issue(self, finding: Finding) -> Cell:
        lines = [_named(finding, is_own_row=True)]
        if finding.original:
            lines.append([Span("Likely a duplicate of", is_aside=True), _id(finding.original)])
        if finding.owners:
            owners = (Span(owner, is_code=True) for owner in finding.owners)
            lines.append([Span("Owned by", is_aside=True), *owners])
        notes = (note for note in finding.notes if note not in self._common_notes)
        return [*lines, *([Span(f"Note: {note}.", is_aside=True)] for note in notes)]

    def _suspects(self, finding: Finding) -> Cell:
        lines = []
        for suspect in finding.suspects:
            name = [Span(suspect.name, is_code=True)] if suspect.name else []
            lines.append(
                [Span(f"{suspect.score:.0%}"), *name, self._file(suspect.path, suspect.line)]
            )
            if len(lines) == 1 and suspect.reason:
                lines.append([Span(suspect.reason, is_aside=True)])
        return lines

    def _place(self, suspect: Suspect) -> Cell:
        file = [self._file(suspect.path, suspect.start_line)]
        return [[Span(suspect.name, is_code=True)], file] if suspect.name else [file]

    def _file(self, path: str, line: int | None = None) -> Span:
        text = f"{path}:{line}" if line else path
        return Span(text, is_code=True, is_aside=bool(line), url=self._links.to(path, line))


def _anchor(finding: Finding) -> str:
    return f"issue-{finding.number + 1}"


def _id(finding: Finding, is_own_row: bool = False) -> Span:
    url = finding.issue.url and quote(encodable(finding.issue.url.strip()), safe="/:?=&#%+@~")
    anchor = None if is_own_row else _anchor(finding)
    return Span(str(finding.issue.id), is_code=True, url=url, anchor=anchor)


def _named(finding: Finding, is_own_row: bool = False) -> Line:
    return [_id(finding, is_own_row), Span(finding.issue.title)]


def _ids(group: list[Finding]) -> Cell:
    return [list(map(_id, group))]


def _number(group: list[Finding]) -> Cell:
    return [[Span(f"{len(group):,}")]]
