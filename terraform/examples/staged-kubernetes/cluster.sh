#!/bin/sh
# Starts or stops etcd and a Kubernetes API server in $FOLDER, or acts as an operator on them.
set -eu

case $1 in
  start)
    mkdir -m 700 "${FOLDER:?}"
    cd "$FOLDER"
    openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=example -addext subjectAltName=IP:127.0.0.1 2>/dev/null
    echo "${TOKEN:?},example,1,system:masters" >tokens.csv
    nohup etcd --listen-client-urls "${ETCD:?}" --advertise-client-urls "$ETCD" --listen-peer-urls "${PEER_ETCD:?}" \
      --initial-advertise-peer-urls "$PEER_ETCD" --initial-cluster "default=$PEER_ETCD" </dev/null >etcd.log 2>&1 &
    echo $! >pids
    nohup kube-apiserver --etcd-servers "$ETCD" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "${PORT:?}" \
      --endpoint-reconciler-type none --tls-cert-file cert.pem --tls-private-key-file key.pem --token-auth-file tokens.csv \
      --service-account-key-file cert.pem --service-account-signing-key-file key.pem --service-account-issuer example \
      --service-cluster-ip-range 10.0.0.0/24 </dev/null >apiserver.log 2>&1 &
    echo $! >>pids
    ;;
  operate)
    sleep 8
    echo "Authorization: Bearer ${TOKEN:?}" >"${FOLDER:?}/header"
    curl --fail --retry 120 --retry-delay 1 --retry-all-errors --cacert "$FOLDER/cert.pem" --header "@$FOLDER/header" \
      --header 'Content-Type: application/json' --data @crd.json "https://127.0.0.1:${PORT:?}/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    ;;
  stop)
    xargs kill -KILL <"${FOLDER:?}/pids" || true
    rm -rf "$FOLDER"
    ;;
esac
