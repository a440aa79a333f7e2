# Splits tasks.toml over four pods, each of which pushes a branch for every task that passes.
# Replace the three placeholders, then:
#
#   kubectl create secret generic cave-host --from-file=model-key --from-file=git-token
#   kubectl create -f job.yaml
#
# Those two files hold an Anthropic key, and a token that may push. Neither may end in a line break.
apiVersion: batch/v1
kind: Job
metadata:
  name: cave-host-batch
spec:
  completionMode: Indexed
  completions: 4 # keep SHARDS the same
  parallelism: 4
  backoffLimitPerIndex: 2
  # A pod that was evicted, or could not fetch or push, is replaced. One whose batch has ended by
  # itself is not, since each try would get the whole cap again.
  podFailurePolicy:
    rules:
      - action: FailIndex
        onExitCodes: { containerName: batch, operator: In, values: [1, 2, 3, 4] }
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - name: work
          emptyDir: {}
      containers:
        - name: batch
          # PLACEHOLDER: an image of yours, with bash, git, cave-host and what your tests need.
          image: registry.invalid/your-image:tag
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 8Gi }
          volumeMounts:
            - { name: work, mountPath: /work }
          env:
            - name: REPOSITORY
              value: https://git.invalid/your/project.git # PLACEHOLDER
            - name: COMMIT
              value: your-commit # PLACEHOLDER: a hash, so that every pod reads the same tasks
            - { name: SHARDS, value: "4" }
            - { name: HOME, value: /work }
            - name: ANTHROPIC_API_KEY
              valueFrom:
                secretKeyRef: { name: cave-host, key: model-key }
            - name: GIT_TOKEN
              valueFrom:
                secretKeyRef: { name: cave-host, key: git-token }
          command: [bash, -euc]
          args:
            - |
              # shellcheck disable=SC2016 # git's own shell expands the token
              login='!f() { echo username=x-access-token; echo "password=$GIT_TOKEN"; }; f'
              remote() { git -c credential.helper= -c "credential.helper=$login" "$@" || exit 75; }

              # The fetched branches show which tasks are done. The only local ones will be the batch's.
              git init --quiet ~/project
              cd ~/project
              git remote add origin "$REPOSITORY"
              remote fetch --quiet origin
              git checkout --quiet --detach "$COMMIT"
              # Install your project's dependencies here, unless the image has them.

              shard=$((JOB_COMPLETION_INDEX + 1))/$SHARDS
              env -u GIT_TOKEN cave-host batch --locked --shard "$shard" --max-tokens 5000000 &
              # On an eviction, stop the batch and still push what has passed.
              trap 'kill "$!" || true' TERM
              status=0
              wait "$!" || status=$?
              wait
              remote push --no-verify --all origin
              exit "$status"
