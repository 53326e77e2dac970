# Verification abandons some pods after Permit. With a pause, the next answers would depend on the clock.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
  pluginConfig:
  - name: ExampleGang
    args:
      pauseSeconds: 0
