"""What every feature stands on: errors, safe writes, threads, options, records and statistics."""
