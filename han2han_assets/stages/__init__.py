"""The stage mechanism: how a dataset is declared, run, stored, checked and released."""
