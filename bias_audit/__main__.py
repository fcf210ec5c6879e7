from bias_audit.cli import main

main(prog_name="bias-audit")
