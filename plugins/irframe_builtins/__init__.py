"""The components that come with irframe. They arrive through an entry point, as any plugin's do."""

import irframe


def _offers(folder: str, **summaries: str) -> list[irframe.Offer]:
    return [
        irframe.Offer(name, f"{__name__}.{folder}.{name}:{name.capitalize()}", summary)
        for name, summary in summaries.items()
    ]


@irframe.hookimpl
def irframe_modalities() -> list[irframe.Offer]:
    summaries = {
        "table": "A row of a table, against reference rows.",
        "text": "A string.",
        "image": "An array, a tensor or a PIL image.",
        "chat": "A list of messages, each with a role and its content.",
        "parts": "Several inputs in a dict or a list, such as a query and a passage.",
        "series": "A window of a time series, against reference windows.",
        "mixed": "Several inputs of which some have reference data, such as a row and a text.",
    }
    folders = {name: name for name in summaries} | {"mixed": "parts"}
    return [
        irframe.Offer(name, f"{__name__}.{folders[name]}.modality:{name.capitalize()}", summary)
        for name, summary in summaries.items()
    ]


@irframe.hookimpl
def irframe_segmenters() -> list[irframe.Offer]:
    return _offers(
        "image.segmenters",
        slic="Compact regions of similar colour, exactly as many as asked for.",
        quickshift="Regions around the modes of colour and position, as LIME uses.",
        grid="Equal rectangles.",
        given="Your own labels or a semantic mask, with segments merged on request.",
    )


@irframe.hookimpl
def irframe_occluders() -> list[irframe.Offer]:
    return _offers(
        "image.occluders",
        contrast="Mid-grey, or black or white for a segment that grey would not hide.",
        solid="One colour for every segment.",
        mean="Each segment's mean colour, as LIME uses. It hides little.",
        random="A random colour for each segment, fixed for the explanation.",
        blur="The image, blurred.",
    )


@irframe.hookimpl
def irframe_tokenisers() -> list[irframe.Offer]:
    return _offers(
        "text.tokenisers",
        punctuated="Words, emoji, emoticons and punctuation marks, in any script.",
        words="Words and emoji in any script: each occurrence, or a bag of words.",
        whitespace="Whatever stands between spaces.",
        ngrams="Runs of consecutive words.",
        stems="All words that share a stem.",
        nested="Sentences, and then the words of those that matter.",
        sentences="Whole sentences, for long documents.",
        given="Your own groups of words, which need not be adjacent.",
    )


@irframe.hookimpl
def irframe_discretisers() -> list[irframe.Offer]:
    raw = f"{__name__}.table.discretisers.raw:Raw"
    binning = _offers(
        "table.discretisers",
        values="Each column's value in the row.",
        interval="For each column, the range around the row that best follows the model nearby.",
        quartile="Bins between quantiles of the data or of the neighbourhood, as LIME uses.",
        tree="The leaves of a tree fitted to the model's outputs.",
        given="Bins between your own edges.",
    )
    return [
        *binning,
        irframe.Offer("none", raw, "No concepts: a tree surrogate splits the columns themselves."),
    ]


@irframe.hookimpl
def irframe_samplers() -> list[irframe.Offer]:
    general = _offers(
        "samplers",
        contiguous="Hides patches or runs of every size, and then leans towards those that matter.",
        disputed="Asks about the masks that best tell apart what may matter, for a model that is dear.",
        masks="Hides concepts of an image or a text; tries every mask when they fit the budget.",
    )
    return general + _offers(
        "table.samplers",
        local="Keeps some of the row's values, and redraws the rest from the data.",
        marginal="Draws each column from its observed values, as LIME does.",
        neighbours="Real rows within a radius of the row.",
        slime="Rasouli & Yu's sampler: values that contribute as the row's do are set to the row's.",
        mixtures="Mixes the row with one reference row at a time, in complementary pairs.",
    )


@irframe.hookimpl
def irframe_surrogates() -> list[irframe.Offer]:
    shapley = _offers("table.surrogates", shapley="Each column's Shapley value against the reference rows.")
    return shapley + _offers(
        "surrogates",
        smooth="Shapley values of an image's or a text's concepts, from few masks.",
        sparse="Shapley values where a few of many concepts matter, from a few dozen noisy answers.",
        ols="Weighted least squares, with forward selection of concepts.",
        tree="A decision tree, which gives rules and counterfactuals.",
    )


@irframe.hookimpl
def irframe_adapters() -> list[irframe.Offer]:
    def offer(name: str, target: str, library: str, summary: str) -> irframe.Offer:
        return irframe.Offer(name, f"{__name__}.adapters.{target}Adapter", summary, library)

    return [
        offer(
            "estimator",
            "estimators:Estimator",
            "",
            "scikit-learn, LightGBM, XGBoost, CatBoost and their like.",
        ),
        offer("statsmodels", "regressions:Statsmodels", "statsmodels", "The results of statsmodels' fit."),
        offer("torch", "pytorch:Torch", "torch", "Any torch module."),
        offer("timm", "vision:Timm", "timm", "timm's classifiers. Loads timm:NAME."),
        offer(
            "torchvision",
            "vision:Torchvision",
            "torchvision",
            "torchvision's classifiers. Loads torchvision:NAME.",
        ),
        offer(
            "hf",
            "pipelines:Pipeline",
            "transformers",
            "transformers' classification pipelines. Loads hf:NAME.",
        ),
        offer(
            "generator", "generators:Generator", "transformers", "transformers' models that generate text."
        ),
        offer("likeness", "likeness:Likeness", "", "A function that returns strings."),
        offer("skops", "skops_files:Skops", "skops", "Loads FILE.skops."),
    ]
