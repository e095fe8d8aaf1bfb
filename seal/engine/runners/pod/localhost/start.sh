# Has each of the session's ports answer at this pod's localhost. Part of supervise.sh, whose functions it uses.
#
# $routes holds PORT=IP:PORT for each that leads to a pod, and PORT= for each that is served outside the cluster.
here=$work/localhost direct= carried= listeners=
answering 1 $(for route in $routes; do echo ${route#*=}; done)
for route in $routes; do
  case "$answered " in
    *" ${route#*=} "*) [ "${route#*=}" ] && direct="$direct $route" && continue ;;
  esac
  carried="$carried ${route%=*}"
done

# listen PORT COMMAND...: run COMMAND for each connection. Each `l` makes room for one more that waits.
listen() {
  port=$1 listeners="$listeners $1"
  shift
  $box nc -llllllllllllllllllllllllllllllll -p "$port" -e $box "$@" </dev/null >/dev/null 2>&1 &
}

# relay PROGRAM ARGUMENT...: have one of the image's own programs pass the direct routes on.
relay() {
  in_image "$1" || return
  shift
  "$program" "$@" $direct </dev/null >$work/relay 2>/dev/null &
  read -r _ <$work/relay
}

# busybox cannot turn off TCP's delay of small writes, which adds 40 ms to a request on an open connection.
if [ "$direct" ] && $box mkfifo $work/relay && ! relay python3 -IS $here/relay.py && ! relay node $here/relay.cjs; then
  for route in $direct; do
    to=${route#*=}
    listen "${route%=*}" nc "${to%:*}" "${to##*:}"
  done
fi

if [ "$carried" ]; then
  $box mkfifo $work/calls
  exec 6<>$work/calls
  for port in $carried; do listen "$port" sh $here/tunnel.sh "$port"; done
  listen "$entrance" sh $here/tunnel.sh
fi

for port in $listeners; do
  tries=0
  until $box grep -qsE ":$(printf %04X "$port") [0:]+ 0A" /proc/net/tcp /proc/net/tcp6 || [ $tries -ge 200 ]; do
    tries=$((tries + 1))
    $box usleep 5000
  done
done
[ -z "$carried" ] || echo "carry $carried"
