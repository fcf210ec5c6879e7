from . import probe as probe
from .analyzers.api import antonyms as antonyms
from .analyzers.api import baseline as baseline
from .analyzers.api import changes as changes
from .analyzers.api import containment as containment
from .analyzers.api import content as content
from .analyzers.api import cue_table as cue_table
from .analyzers.api import length as length
from .analyzers.api import negation as negation
from .analyzers.api import ngrams as ngrams
from .analyzers.api import order as order
from .analyzers.api import overlap as overlap
from .analyzers.api import premise as premise
from .analyzers.api import surface as surface
from .core.errors import BiasAuditError as BiasAuditError
from .core.errors import BiasAuditWarning as BiasAuditWarning
from .data.corpus import Corpus as Corpus
from .data.readers.reading import read_corpus as read_corpus
from .leaks.api import leakage as leakage
from .leaks.api import split as split
from .mending.api import mend as mend
from .render.result import Result as Result
from .reporting.api import report as report

__version__: str
