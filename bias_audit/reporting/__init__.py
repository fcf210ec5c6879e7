"""Run the analyzers and the probe together: the summary, the gate and the HTML page."""
