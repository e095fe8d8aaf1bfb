# Answers one HTTP request with an empty 200, for `seal outcomes vet`.
read -r request || exit
echo >>/seal/work/visits
length=0
while read -r name value && [ "${#name}" -gt 1 ]; do
  case $name in [Cc]ontent-[Ll]ength:) length=${value%[!0-9]} ;; esac
done
/seal/start --library-path /seal/lib /seal/busybox head -c "$length" >/dev/null
printf 'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
