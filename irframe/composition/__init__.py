"""From installed plugins and a user's settings to the components of one explainer."""
