wget -q -O - "$SEAL_BASE_URL/" | grep "<title>To do</title>"
wget -q -O - "$SEAL_BASE_URL/api/health" | grep '"items"'
