"""Ready answers on staff pages."""
