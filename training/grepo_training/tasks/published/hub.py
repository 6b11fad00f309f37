"""The data files of a dataset on the Hugging Face Hub. Its scripts are never fetched."""

import re
from pathlib import Path, PurePosixPath

from grepo_indexer.errors import GrepoError, InputError

# Best first: a dataset may hold the same rows in several forms.
DATA_SUFFIXES = (".parquet", ".arrow", ".jsonl", ".jsonl.gz", ".json", ".json.gz")
_NOT_DATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
# data/test-00000-of-00001.parquet, test.jsonl.gz, default/test/0000.parquet
_SHARD = re.compile(r"(?:^|-)\d{4,}(?:-of-\d+.*)?$")


def download(source: str, split: str) -> list[Path]:
    """`source` is `owner/name`, or `owner/name@revision`."""
    from huggingface_hub import HfApi, errors

    name, _, revision = source.partition("@")
    api = HfApi()
    try:
        info = api.dataset_info(name, revision=revision or None, timeout=30)
        files = _files_of(source, split, [file.rfilename for file in info.siblings or ()])
        return [
            Path(api.hf_hub_download(name, file, repo_type="dataset", revision=info.sha))
            for file in files
        ]
    except GrepoError:
        raise
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        raise InputError(
            f"{source} is no file, and no dataset that you may read: "
            "check its name, or set HF_TOKEN"
        ) from None
    except Exception as error:  # Its HTTP library, and so its errors, change with its version.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise GrepoError(
            f"cannot get {source} from {api.endpoint} ({cause}): "
            "check the network, or download the file and name that"
        ) from error


def _files_of(source: str, split: str, files: list[str]) -> list[str]:
    splits = {
        file: _split_of(PurePosixPath(file))
        for file in sorted(files)
        if file.endswith(DATA_SUFFIXES) and PurePosixPath(file).name not in _NOT_DATA
    }
    for suffix in DATA_SUFFIXES:
        if found := [file for file in splits if splits[file] == split and file.endswith(suffix)]:
            return found
    if not splits:
        raise InputError(f"{source} has no Parquet, Arrow or JSON file: name another dataset")
    known = ", ".join(sorted(set(splits.values())))
    raise InputError(f"{source} has no split {split!r}: pass --split with one of {known}")


def _split_of(file: PurePosixPath) -> str:
    stem = _SHARD.sub("", PurePosixPath(file.name.removesuffix(".gz")).stem)
    return file.parent.name if stem in ("", "data", "dataset") and file.parent.name else stem
