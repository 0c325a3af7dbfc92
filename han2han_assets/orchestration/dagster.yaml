# Settings of the Dagster instance. `make` and `han2han` copy this file into a new DAGSTER_HOME.
telemetry:
  enabled: false
nux:
  enabled: false

# Start runs from the web UI at once, so that no daemon is needed.
run_coordinator:
  module: dagster.core.run_coordinator
  class: DefaultRunCoordinator
