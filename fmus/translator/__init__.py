"""Private. Lowers a model class to the typed form that every back end starts from."""
