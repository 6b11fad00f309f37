"""What the path of a script says: here, in a build, or in somebody's `node_modules`.

Each command imports this, so a pattern is compiled only once a path needs it.
"""

import re

from grepo_indexer.languages.roles import Role

SOURCE_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
SUFFIXES = (*SOURCE_SUFFIXES, ".vue", ".svelte")

_BUILT_FOLDERS = {"node_modules", "bower_components", "jspm_packages", ".yarn", "dist", ".output"}
_BUILT_FOLDERS |= {".next", ".nuxt", ".svelte-kit", "lcov-report", "htmlcov", "storybook-static"}
_BUILT_NAMES = (".min.js", "-min.js", ".min.mjs", ".min.cjs", ".bundle.js", ".chunk.js", ".umd.js")
_OF_YARN = (".pnp.cjs", ".pnp.loader.mjs")
_TEST_FOLDERS = {"test", "__test__", "__tests__", "__mocks__", "e2e", "cypress"}
_TEST_FOLDERS |= {"fixtures", "__fixtures__", "__testfixtures__"}
# read.test.js, read.spec.tsx, read_test.ts, app.e2e-spec.ts; but not the lint rule no-only-test.js
_TEST = r"[._](?:tests?|spec|cy|e2e|e2e-spec|test-d)\.\w+$"
# jquery.js, jquery-ui.js, underscore-1.13.1.js; but not jquery-adapter.js
_LIBRARY = r"jquery(?:[.-]ui|\.slim)?\.js|[a-zA-Z][\w.-]{0,60}[-.]v?\d+\.\d+\.\d+(?:\.\w+)?\.js"
# These names are also a project's own, unless they are among a site's assets.
_ASSET = (
    r"(?:angular|backbone|bootstrap|d3|handlebars|html5shiv|leaflet|lodash|modernizr|moment|popper"
    r"|react|react-dom|require|select2|underscore|vue|xregexp)(?:\.full|\.slim)?\.js"
    r"|jquery\.(?!init\.)[\w.-]+\.js"  # A plugin.
)
_ASSET_FOLDERS = frozenset(("static", "_static", "assets", "public", "wwwroot"))
# vite.config.ts, karma.conf.js, webpack.config.prod.js, .eslintrc.js, Gruntfile.js
_SETTINGS = r"\.conf(?:ig)?\.|^\.|^(?i:gulpfile|gruntfile)\."

_OUTPUTS = frozenset(("dist", "lib", "build", "out", "esm", "cjs", "es", "es6", "lib-esm"))
_FORMATS = _OUTPUTS | {"src", "es5", "esm5", "es2015", "esm2015", "commonjs", "mjs", "types"}


def is_built(path: str) -> bool:
    """`lib` and `build` are source in too many projects."""
    return path.endswith(_BUILT_NAMES + _OF_YARN) or not _BUILT_FOLDERS.isdisjoint(path.split("/"))


def role(path: str) -> Role:
    *folders, name = path.split("/")
    if not _TEST_FOLDERS.isdisjoint(folders) or re.search(_TEST, name):
        return Role.TEST
    if "src" not in folders and ("spec" in folders or path.startswith(("test.", "tests_"))):
        return Role.TEST
    is_asset = not _ASSET_FOLDERS.isdisjoint(folders)
    if (is_asset and re.fullmatch(_ASSET, name)) or (folders and re.fullmatch(_LIBRARY, name)):
        return Role.VENDORED
    if ".generated." in name or name.endswith(("_pb.js", "_pb.ts", ".gen.ts")):
        return Role.VENDORED
    if name.endswith((".d.ts", ".d.mts", ".d.cts")) or ".stories." in name or "stories" in folders:
        return Role.AUXILIARY
    return Role.AUXILIARY if "src" not in folders and re.search(_SETTINGS, name) else Role.SOURCE


def module_of(path: str) -> str:
    """`src/cart/index.ts` is imported as `src/cart`."""
    return path[: path.rfind(".")].removesuffix(".d").removesuffix("/index")


def installed_package(path: str) -> str | None:
    """`@shop/cart`, for `app/node_modules/@shop/cart/dist/total.js`."""
    _, found, rest = f"/{path}".rpartition("/node_modules/")
    return "/".join(rest.split("/")[: 1 + rest.startswith("@")]) if found else None


def installed_path(path: str) -> str | None:
    """`cart/dist/total.js` for the same, since a scope is seldom a folder of the repository."""
    _, found, rest = f"/{path}".rpartition("/node_modules/")
    if not found or not path.endswith(SUFFIXES):
        return None
    return rest.partition("/")[2] if rest.startswith("@") else rest


def standard_path(path: str) -> str | None:
    """`node:fs`, or `internal/modules/cjs/loader.js` as it was before Node 16."""
    is_old = path.startswith("internal/") and path.endswith(".js")
    return path.removeprefix("node:") if is_old or path.startswith("node:") else None


def sources_of(path: str) -> dict[str, int]:
    """`cart/dist/esm/io/read.js` may be from `cart/src/io/read.ts`, or from any `io/read.ts`."""
    if not path.endswith((".js", ".mjs", ".cjs", ".d.ts")):
        return {}
    package = "".join(path.rpartition("node_modules/")[:2])
    *folders, name = path.removeprefix(package).split("/")
    outputs = [at for at, folder in enumerate(folders) if folder in _OUTPUTS]
    if not outputs:
        return {}
    start = end = outputs[-1]
    if "dist" in folders:  # What follows may have a `lib` of the source's own.
        start = end = max(at for at in outputs if folders[at] == "dist")
    while start and folders[start - 1] in _OUTPUTS:
        start -= 1
    while end < len(folders) and folders[end] in _FORMATS:
        end += 1
    stem = name.rpartition(".")[0].removesuffix(".d")
    found: dict[str, int] = {}
    for kept in (folders[at:] for at in range(start + 1, min(end, start + 3) + 1)):
        for root in (["src"], ["lib"], ["source"], *([[]] if kept else [])):
            base = package + "/".join([*folders[:start], *root, *kept, stem])
            found |= {base + suffix: len(root + kept) + 1 for suffix in SOURCE_SUFFIXES}
    found.pop(path, None)
    return found
