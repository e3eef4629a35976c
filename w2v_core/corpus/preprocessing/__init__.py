"""Processing of extracted text before tokenization: repairs, cleaning and line breaks."""
