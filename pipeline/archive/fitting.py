"""`topicwire fit`: a starting model from an archive."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from topicwire.operators.batch.options import ALGORITHMS
from topicwire.pipeline.archive.intake import learn_once, take_in
from topicwire.pipeline.archive.memory import require_memory
from topicwire.pipeline.archive.progress import progress
from topicwire.pipeline.archive.settings import FitSettings, TuningSettings
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.logs import log
from topicwire.pipeline.progress_bar import Show
from topicwire.pipeline.reading.articles import Article, Deletion
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.settings import FieldSettings, ModelSettings, flag_name
from topicwire.pipeline.state import State, new_state, save_plain
from topicwire.pipeline.store import Store


def fit_files(
    files: Sequence[str], store: Store, model: ModelSettings, fields: FieldSettings, settings: FitSettings
) -> None:
    reader = FileReader(files, fields)
    _require_empty(store)
    store.check_writable()
    state = fit_state((reading for chunk in reader.chunks() for reading in chunk.readings), model, settings)
    _require_empty(store)  # A service may have started there meanwhile.
    save_plain(store, state)
    operator = state.operator
    log.info(
        "Fitted %s topics to %s articles with %s, and saved them in %s.",
        *(f"{len(operator.shares()):,}", f"{operator.articles:,}", settings.algorithm, store.url),
    )
    if reader.failed:
        raise UserError(
            f"{reader.failed:,} of the lines could not be read",
            "The model was fitted to the others and saved; mend the lines above and give them to `label`.",
        )


def _require_empty(store: Store) -> None:
    if store.snapshots():
        raise UserError(
            f"--state {store.url} holds a model already", "Give an empty place, or go on from that model with `label`."
        )


def articles_of(reader: FileReader) -> Iterator[Article]:
    return (article for chunk in reader.chunks() for _, article in chunk.articles)


def fit_state(articles: Iterable[Article | Deletion], model: ModelSettings, settings: FitSettings) -> State:
    """A new model of the articles. Progress goes to standard error, and nothing is saved."""
    warn_of_unused(settings, [settings.algorithm])
    state = new_state(model)
    with progress() as show:
        if settings.algorithm == "srem":
            deque(learn_once(articles, state, show), maxlen=0)
        else:
            _refit(articles, state, settings, show)
    return state


def _refit(articles: Iterable[Article | Deletion], state: State, settings: FitSettings, show: Show) -> None:
    name, entry, model = settings.algorithm, ALGORITHMS[settings.algorithm], state.operator.options
    options = entry.options(model.num_topics, model.seed, settings.thread_count, **settings.given())
    corpus, _ = take_in(articles, state, lambda size: require_memory(name, size, options, other_tables=1), show)
    algorithm = entry.load()(corpus, options)
    for share in algorithm.steps():
        show(f"Fitting with {name}", share)
    state.operator.replace_topics(*algorithm.fitted(), corpus.bags())


def warn_of_unused(settings: TuningSettings, names: Sequence[str]) -> None:
    for option in settings.given():
        if not any(option in ALGORITHMS[name].takes for name in names):
            log.warning("%s has no effect on %s.", flag_name(option), " or ".join(names))
