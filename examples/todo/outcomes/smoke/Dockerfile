FROM busybox
COPY . /suite
ENTRYPOINT ["sh", "/suite/run.sh"]
