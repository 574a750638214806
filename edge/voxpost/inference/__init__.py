"""The one place that loads TFLite."""
