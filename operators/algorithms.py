"""The public names of the batch algorithms: `algorithms.corpus` and `algorithms.options`."""

import sys

from topicwire.operators.batch import corpus, options

sys.modules |= {f"{__name__}.corpus": corpus, f"{__name__}.options": options}
