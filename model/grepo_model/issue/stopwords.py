"""Words that say nothing about where a bug is."""

from grepo_indexer.languages import all_languages

_ENGLISH = """
    about above after again also although always am an and another any anyone anything are aren
    around as at be because been before being below both but by can cannot could did didn do does
    doesn doing don done during each either even ever every few for from further had has have
    having he her here him his how however if in instead into is isn it its itself just ll may
    maybe me might more most much must my need no nor not now of off on once only or other our
    out over own per perhaps probably quite rather re really same she should shouldn since so some
    something still such than that the their them then there therefore these they thing this those
    though through thus to too under until up us ve very via want was wasn we well were what when
    where whether which while who why will with within without won would yet you your
"""
_REPORTING = """
    bug issue problem please thanks thank hi hello think seems seem like following follows see
    using use used try trying tried work works working expected behavior behaviour reproduce
    example currently happens traceback recent lib usr home github com org www
"""

_OF_CODE = [word.lower() for language in all_languages() for word in language.stopwords]

STOPWORDS = frozenset([*_ENGLISH.split(), *_REPORTING.split(), *_OF_CODE])
