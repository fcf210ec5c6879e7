from . import probe as probe
from .api.audits import antonyms as antonyms
from .api.audits import baseline as baseline
from .api.audits import changes as changes
from .api.audits import containment as containment
from .api.audits import content as content
from .api.audits import cue_table as cue_table
from .api.audits import length as length
from .api.audits import negation as negation
from .api.audits import ngrams as ngrams
from .api.audits import order as order
from .api.audits import overlap as overlap
from .api.audits import premise as premise
from .api.audits import surface as surface
from .api.leakage import leakage as leakage
from .api.mending import mend as mend
from .api.report import report as report
from .api.splitting import split as split
from .corpus.pairs import Corpus as Corpus
from .errors import BiasAuditError as BiasAuditError
from .errors import BiasAuditWarning as BiasAuditWarning
from .readers.reading import read_corpus as read_corpus
from .results import Result as Result

__version__: str
