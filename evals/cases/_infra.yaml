# Deployment settings. Cases cite these files by line, so add to the end of one.
README.md: |
  # Infrastructure

  Each environment's values override base/values.yaml.
base/values.yaml: |
  storefront:
    replicas: 2
    memory: 512Mi
  billing:
    replicas: 1
    memory: 768Mi
production/values.yaml: |
  storefront:
    replicas: 9
    memory: 1Gi
  billing:
    replicas: 4
staging/values.yaml: |
  storefront:
    replicas: 1
jobs/backup.yaml: |
  apiVersion: batch/v1
  kind: CronJob
  metadata:
    name: billing-backup
  spec:
    schedule: "40 2 * * *"
    timeZone: UTC
    jobTemplate:
      spec:
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: backup
                image: backup:3.1
                args: ["--database=billing", "--keep-days=35"]
