"""Views of explanations for terminals, figures and pages. They read results and compute nothing."""
