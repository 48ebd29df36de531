"""Sources of calls: tables, R values, simulators and stress."""
