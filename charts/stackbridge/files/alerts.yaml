# Prometheus rules for stackbridge; docs/monitoring.md says what to do about each.
# The label namespace tells installations apart.
groups:
  - name: stackbridge
    rules:
      - alert: StackbridgeDown
        expr: max by (namespace) (up{job="stackbridge"}) == 0 or absent(up{job="stackbridge"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No stackbridge server can be scraped
          description: What runs keeps running, but nothing is released. Look at the servers' Pods; a wrong setting is named at the end of their log.

      - alert: StackbridgeDatabaseUnavailable
        expr: max by (namespace) (stackbridge_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No stackbridge server reaches PostgreSQL
          description: The API answers 503 and nothing is released. The servers' log has the cause, and they recover by themselves.

      - alert: StackbridgeRestoreUnconfirmed
        expr: max by (namespace) (stackbridge_restore_unconfirmed) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The database is a restored backup, and no admin has confirmed it
          description: No API token is honoured, and no rollout moves. Run "stackbridge restore confirm".

      - alert: StackbridgeClusterUnattended
        expr: sum by (namespace, cluster) (stackbridge_cluster_lease_held) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No server runs cluster {{ $labels.cluster }}
          description: Nothing is released there. Look for "lease lost" in the servers' log, and check that all of them are scraped.

      - alert: StackbridgeClusterUnreachable
        expr: max by (namespace, cluster) (stackbridge_cluster_reachable) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Cluster {{ $labels.cluster }} cannot be watched
          description: Its rollouts wait, and get no verdict. "stackbridge check" names the cause.

      - alert: StackbridgeRolloutsFailing
        # One team's broken release is for that team to see. Most releases failing points at the platform.
        expr: |
          sum by (namespace, cluster) (increase(stackbridge_rollouts_total{outcome=~"Failed|TimedOut"}[30m])) >= 3
          > sum by (namespace, cluster) (increase(stackbridge_rollouts_total{outcome="Ready"}[30m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Most rollouts on cluster {{ $labels.cluster }} fail or time out
          description: Look for a common cause, such as a registry or one of Flux's controllers, with "stackbridge check" and "stackbridge status".

      - alert: StackbridgeEnvironmentsDegraded
        expr: sum by (namespace, cluster) (stackbridge_environments{health="Degraded"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Cluster {{ $labels.cluster }} has degraded environments
          description: The workloads of {{ $value }} are no longer ready. "stackbridge get environments" shows which.

      - alert: StackbridgeEnvironmentsNeedAdoption
        expr: sum by (namespace, cluster) (stackbridge_environments_needing_adoption) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Environments on cluster {{ $labels.cluster }} wait to be adopted
          description: Nothing is written for {{ $value }} until a global admin runs "stackbridge adopt". This follows a restored backup, or a namespace that was there before.

      - alert: StackbridgeEnvironmentsQueued
        expr: sum by (namespace, cluster) (stackbridge_environments_queued) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: A tenant on cluster {{ $labels.cluster }} stays at its limit of releases in flight
          description: Mend that tenant's hanging releases, or raise the Cluster's maxInFlightPerTenant.

      - alert: StackbridgePassesFailing
        expr: |
          sum by (namespace, cluster) (rate(stackbridge_passes_total{result="error"}[10m]))
          / sum by (namespace, cluster) (rate(stackbridge_passes_total[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The controller keeps failing on cluster {{ $labels.cluster }}
          description: '{{ $value | humanizePercentage }} of its passes end in an error. The log of the server that holds the lease has them.'

      - alert: StackbridgeQueueBacklog
        expr: sum by (namespace, cluster) (stackbridge_queue_depth) > 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The controller is behind on cluster {{ $labels.cluster }}
          description: '{{ $value }} environments wait for a pass. Look for a slow database or API server, or a server that is short of CPU.'

      - alert: StackbridgeNotificationsStuck
        expr: max by (namespace, target) (stackbridge_notifications_pending) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Notifications do not reach the target {{ $labels.target }}
          description: '{{ $value }} wait, each for at most three days. Look for "notification not delivered" in the log.'

      - alert: StackbridgeAPIErrors
        expr: |
          sum by (namespace) (rate(stackbridge_http_requests_total{route=~".*/api/.*", code=~"5.."}[10m]))
          / sum by (namespace) (rate(stackbridge_http_requests_total{route=~".*/api/.*"}[10m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The stackbridge API is failing
          description: '{{ $value | humanizePercentage }} of its replies are server errors. Look for "request failed" in the log.'
