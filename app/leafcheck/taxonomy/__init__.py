"""Plants and their problems: how they are spelt, and which of them a model knows."""
