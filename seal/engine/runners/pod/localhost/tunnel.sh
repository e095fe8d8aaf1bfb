# One connection of the tunnel to Seal's machine. The other half is runners/pod/tunnel.py.
box="/seal/start --library-path /seal/lib /seal/busybox" calls=/seal/work/calls
# `cat` would splice a socket into a pipe, which keeps the pipe locked while the socket is silent.
copy="$box dd bs=65536"
exec 2>/dev/null

if [ "$1" ]; then
  # A test has connected to the port $1.
  $box mkfifo $calls.$$.request $calls.$$.reply
  echo "$$ $1" >$calls
  exec 3<&0
  $copy <&3 >$calls.$$.request &
  $copy <$calls.$$.reply
  kill $!
  exec $box rm $calls.$$.request $calls.$$.reply
fi

# Seal has connected: for the next call and its request, or to give the reply to a call.
read -r call
case $call in
  next) read -r call port <$calls && echo "$call $port" && exec $copy <"$calls.$call.request" ;;
  '' | *[!0-9]*) ;;
  *) $copy >"$calls.$call.reply"; exec $copy >/dev/null ;;
esac
