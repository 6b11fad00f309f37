"""Names from Rust's own library, which a repository's namesakes must not be taken for."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PRELUDE = _set("""
    AsMut AsRef Box Clone Copy Debug Default Drop Eq Err Extend Fn FnMut FnOnce From FromIterator
    Hash Into IntoIterator Item Iterator None Ok Option Ord Output PartialEq PartialOrd Result Send
    Sized Some String Sync Target ToOwned ToString TryFrom TryInto Unpin Vec
""")
MACROS = _set("""
    assert assert_eq assert_ne cfg concat dbg debug_assert env eprint eprintln format matches panic
    print println stringify thread_local todo try unimplemented unreachable vec write writeln
""")
# An item with such a name is written `r#type`, and so is its test's name.
RESERVED = _set("""
    as async await box break const continue do dyn else enum extern false fn for if impl in let loop
    macro match mod move mut pub ref return static struct trait true try type typeof unsafe use
    where while yield
""")
# Of an `Option` or a `Result`: these give what it holds, and those another that holds the same.
UNWRAPPING = _set("unwrap expect unwrap_or unwrap_or_else unwrap_or_default unwrap_unchecked")
PASSING = _set("""
    as_ref as_mut as_deref as_deref_mut clone cloned context copied filter map_err ok ok_or
    ok_or_else or or_else take with_context
""")
# Where a type does not define them, these give a value of it.
COPYING = _set("clone default from to_owned as_ref as_mut borrow borrow_mut")
# On a value of unknown type, they are far more often the library's than the repository's.
METHODS = (UNWRAPPING | PASSING | COPYING) | _set("""
    all and_then any as_bytes as_ptr as_slice as_str chain chars clear cmp collect contains
    contains_key count drain ends_with entry enumerate eq extend filter_map find first flat_map
    flatten fmt fold for_each get get_mut hash insert into into_iter is_empty is_err is_none is_ok
    is_some iter iter_mut join keys last len lines load lock map map_or max min new next peek pop
    push push_str remove replace retain rev skip sort split starts_with store sum to_string to_vec
    trim try_from try_into values write_str zip
""")
