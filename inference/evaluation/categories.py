"""Which categories the engine finds by itself."""

from inference.records import Category

VLM_CATEGORIES = (Category.DEBRIS, Category.OTHER)
MEASURED_CATEGORIES = tuple(category for category in Category if category not in VLM_CATEGORIES)
