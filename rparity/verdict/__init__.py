"""The account of a whole study, kept as its trials stream by, and the record that is written from it."""
