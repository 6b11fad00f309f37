"""What the path of a file that no language parses says: what it is for, and what it is in."""

import re
from enum import IntEnum
from functools import lru_cache

from grepo_indexer.languages import Role, suffixes
from grepo_indexer.languages.roles import folder_role

PLAIN = "text"  # The language of a file that the tables below do not have.


class Purpose(IntEnum):
    PROGRAM = 0  # Shell, SQL, Cython, and the languages without a folder.
    MARKUP = 1  # Templates and style sheets.
    CONFIGURATION = 2
    UNKNOWN = 3
    TRANSLATION = 4
    DOCUMENTATION = 5
    DATA = 6
    RECORD = 7  # Changelogs, lock files, and what is built or copied.
    SECRET = 8


# "language: its suffixes, and the whole names of its files"
_TABLES = {
    Purpose.PROGRAM: """
        assembly: .s .asm; batch: .bat .cmd; clojure: .clj .cljs .cljc; coffeescript: .coffee;
        csharp: .cs; cython: .pyx .pxd .pxi; dart: .dart; elixir: .ex .exs;
        elm: .elm; erlang: .erl .hrl; fortran: .f .f77 .f90 .f95 .f03; fsharp: .fs;
        graphql: .graphql .gql; groovy: .groovy; haskell: .hs; julia: .jl; kotlin: .kt;
        lisp: .el .lisp .scm; lua: .lua; nim: .nim; objective-c: .m .mm; ocaml: .ml .mli;
        perl: .pl .pm; php: .php; powershell: .ps1 .psm1; protobuf: .proto; python: .pyi; r: .r;
        ruby: .rb .rake; scala: .scala; shader: .glsl .frag .vert .wgsl .hlsl .metal .cl;
        shell: .sh .bash .zsh .fish .ksh .awk; solidity: .sol; sql: .sql .psql .pgsql;
        swift: .swift; tcl: .tcl; vim: .vim; yacc: .y .yy .l; antlr: .g4; zig: .zig
        """,
    Purpose.MARKUP: """
        css: .css .scss .sass .less .styl; html: .html .htm .xhtml .astro; xml: .xsl .xslt .ui;
        template: .j2 .jinja .jinja2 .djhtml .mako .tpl .tmpl .gotmpl .gohtml .hbs .handlebars
        .mustache .ejs .erb .haml .pug .njk .twig .liquid .jsp .ftl .vm .cshtml .razor .tera .qml
        """,
    Purpose.CONFIGURATION: """
        cmake: .cmake cmakelists.txt; dockerfile: .dockerfile dockerfile containerfile;
        gradle: .gradle .kts; ini: .ini .cfg .conf .cnf .properties .service .desktop;
        json: .json .jsonc .json5 .jsonnet .libsonnet; make: .mk .am makefile gnumakefile justfile;
        nix: .nix; starlark: .bzl .bazel; terraform: .tf .hcl; toml: .toml; yaml: .yml .yaml;
        xml: .xml .xsd .plist .csproj .props; ruby: .gemspec gemfile rakefile;
        text: .in .ac .mod .spec jenkinsfile procfile meson.build
        """,
    Purpose.TRANSLATION: "gettext: .po; xml: .xlf .xliff .resx; json: .arb; text: .strings",
    Purpose.DOCUMENTATION: """
        markdown: .md .mdx .markdown; restructuredtext: .rst; asciidoc: .adoc; tex: .tex .bib;
        json: .ipynb; text: .txt .1 .pod .org readme install contributing todo
        """,
    Purpose.DATA: """
        csv: .csv .tsv; json: .jsonl .ndjson .geojson .har; svg: .svg;
        text: .dat .log .out .snap .golden .patch .diff .eps .ps
        """,
    Purpose.RECORD: "gettext: .pot; text: .lock .lockb .sum .map .orig .rej",
}
_KNOWN = {
    ending: (purpose, language.strip())
    for purpose, table in _TABLES.items()
    for language, _, endings in (row.partition(":") for row in table.split(";"))
    for ending in endings.split()
}
_BINARY = re.findall(
    r"\S+",
    """.png .jpg .jpeg .gif .ico .icns .bmp .webp .avif .tif .tiff .psd .pdf .mo .ttf .otf .eot
    .woff .woff2 .zip .gz .tgz .bz2 .xz .zst .7z .tar .jar .whl .class .pyc .so .dll .dylib .exe
    .o .a .wasm .bin .npy .npz .pkl .h5 .mat .parquet .onnx .db .sqlite .sqlite3 .mp3 .mp4 .wav
    .ogg .webm .mov .docx .xlsx .pptx""",
)
_PASSED_OVER = frozenset(_BINARY)

# .env.local, prod.env, id_rsa, tls.key, .npmrc, secrets.yml, client_secret_1.json, prod.tfvars
_SECRET_NAME = re.compile(
    r"\.(?:env|envrc|flaskenv|pem|key|p8|p12|pfx|jks|keystore|ppk|asc|gpg|kdbx|ovpn|keytab|tfvars"
    r"|tfstate|netrc|npmrc|yarnrc|pypirc|pgpass|htpasswd|dockercfg|s3cfg|boto|vault)(?![a-z0-9])"
    r"|^(?:id_(?:rsa|dsa|ecdsa|ed25519)|_netrc|htpasswd|kubeconfig|env$|auth\.json|\.dev\.vars)"
)
# In the name of a file that is no program, page or document: db-password.txt, service_account.json
_SECRET_WORD = re.compile(
    r"(?<![a-z])(?:secrets?|credentials?|creds|passwords?|passwd|vault|tokens?(?=$|\.txt)"
    r"|(?:api|private|access|signing)[-_]?keys?|service[-_]?account(?=.{0,80}\.json))(?![a-z])"
)
_SECRET_SCRIPT = re.compile(r"\.?(?:secrets?|credentials)\.\w+")  # secrets.sh
_SECRET_FOLDER = re.compile(r"(?:^|/)(?:\.?secrets?|\.?credentials|\.(?:ssh|aws|gnupg|kube))/")
# CHANGELOG.md, NEWS, package-lock.json, app.min.css; but not history.html or news.sql
_RECORD_NAME = re.compile(
    r"(?:change(?:s|log)|history|news|release[-_]?notes?|releases|whats[-_]?new|authors|credits"
    r"|contributors|licen[cs]e|copying|notice|version)(?:[-_.][\w.-]{0,40})?"
)
_BUILT_ENDINGS = ("-lock.json", "-lock.yaml", ".lock.json", "shrinkwrap.json", ".min.css")
_RECORD_FOLDER = re.compile(r"(?:^|/)(?:node_modules|bower_components|dist|\.changeset|\.yarn)/")
_NEWS_FOLDER = re.compile(r"(?:^|/)(?:change(?:s|logs?)[\w.-]{0,12}|release\w{0,6}|whats_?new)/")
_DOCUMENTATION_FOLDER = re.compile(r"(?:^|/)(?:docs?|documentation|man|\w{1,20}_TEMPLATE)/")
_TRANSLATION_FOLDER = re.compile(r"(?:^|/)(?:_?locales?|i18n|l10n|translations?|langs?)/")
_DATA_FOLDER = re.compile(r"(?:^|/)(?:data|datasets?|fixtures?|__\w{1,20}__|test_?data)/")
_TEMPLATE_FOLDER = re.compile(r"(?:^|/)(?:\w{0,20}templates?|jinja2)/")
_SCRIPT_FOLDER = re.compile(r"(?:^|/)(?:s?bin|scripts?|libexec)/")
_WRITTEN_BY_HAND = (Purpose.PROGRAM, Purpose.MARKUP)


def purpose_of(path: str) -> Purpose | None:
    """None for a binary file, and for any with a language's suffix, such as a built script."""
    folder, slash, name = path.rpartition("/")
    purpose = _by_name(name)
    return None if purpose is None else _in_folder(purpose, folder + slash, "." in name)


def text_language(path: str) -> str:
    return _row(path.rpartition("/")[2].lower())[1]


def text_languages() -> dict[str, str]:
    """By their names, and by their suffixes without the dot."""
    by_suffix = {ending[1:]: name for ending, (_, name) in _KNOWN.items() if ending[0] == "."}
    return by_suffix | {name: name for _, name in _KNOWN.values()}


def _row(name: str) -> tuple[Purpose, str]:
    """`_tree.pyx.in` is Cython, and `Dockerfile.dev` a Dockerfile."""
    stem, dot, suffix = name.rpartition(".")
    inner = stem[stem.rfind(".") :] if suffix in ("in", "tp") and "." in stem else ""
    endings = name, inner, dot + suffix, name.partition(".")[0]
    return next(filter(None, map(_KNOWN.get, endings)), (Purpose.UNKNOWN, PLAIN))


@lru_cache(maxsize=1 << 12)
def _by_name(name: str) -> Purpose | None:
    if name.endswith(suffixes()) or (name := name.lower())[name.rfind(".") :] in _PASSED_OVER:
        return None
    purpose, language = _row(name)
    is_worded = purpose in (*_WRITTEN_BY_HAND, Purpose.TRANSLATION, Purpose.DOCUMENTATION)
    if _SECRET_NAME.search(name) or (language == "shell" and _SECRET_SCRIPT.fullmatch(name)):
        return Purpose.SECRET
    word = _SECRET_WORD.search(name)
    if word and (not is_worded or name[word.end() :] == ".txt"):  # Unlike password_reset.txt
        return Purpose.SECRET
    if name.endswith(_BUILT_ENDINGS) or name == "changes.xml":
        return Purpose.RECORD
    if purpose in (Purpose.DOCUMENTATION, Purpose.UNKNOWN) and _RECORD_NAME.fullmatch(name):
        return Purpose.RECORD
    if name.endswith(".txt") and name.startswith(("requirements", "constraints")):
        return Purpose.CONFIGURATION
    is_messages = name.startswith(("messages", "strings")) and name.endswith(("properties", "xml"))
    return Purpose.TRANSLATION if is_messages else purpose


@lru_cache(maxsize=1 << 12)
def _in_folder(purpose: Purpose, folder: str, has_suffix: bool) -> Purpose:
    if purpose is Purpose.SECRET or (purpose is not Purpose.MARKUP and _holds_secrets(folder)):
        return Purpose.SECRET
    if purpose is Purpose.RECORD or _is_copied(folder):
        return Purpose.RECORD
    if purpose in (Purpose.PROGRAM, Purpose.TRANSLATION):
        return purpose
    if purpose is Purpose.DOCUMENTATION and _NEWS_FOLDER.search(folder):
        return Purpose.RECORD
    if _DOCUMENTATION_FOLDER.search(folder):
        return max(purpose, Purpose.DOCUMENTATION)
    if purpose in (Purpose.MARKUP, Purpose.DATA):
        return purpose
    if _TEMPLATE_FOLDER.search(folder):
        return Purpose.MARKUP
    if purpose is not Purpose.DOCUMENTATION and _TRANSLATION_FOLDER.search(folder):
        return Purpose.TRANSLATION
    if _DATA_FOLDER.search(folder):
        return Purpose.DATA
    return Purpose.PROGRAM if not has_suffix and _SCRIPT_FOLDER.search(folder) else purpose


def _holds_secrets(folder: str) -> bool:
    return bool(_SECRET_FOLDER.search(folder.lower()))


def _is_copied(folder: str) -> bool:
    return folder_role(folder) is Role.VENDORED or bool(_RECORD_FOLDER.search(folder))
