FROM python:3.11-slim AS runtime
ENV PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
WORKDIR /app
COPY src src
CMD ["python", "src/server.py"]

FROM runtime AS development
COPY reloader.py .
CMD ["python", "reloader.py"]

FROM development AS test
COPY tests tests
