from onebit.pipeline import storage
from onebit.pipeline.job import script
from onebit.pipeline.settings import Advise
from onebit.theory.advice import advice_rows


@script
def main(advice: str, advise: Advise) -> None:
    parameters = vars(advise.mixture) | {"target_error": advise.target_error}
    with storage.create(advice, "advice", parameters) as file:
        file.put_rows("table", advice_rows(advise.mixture, advise.target_error))
