FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1
WORKDIR /app
COPY src .
CMD ["python", "server.py"]
