FROM node:22-slim
WORKDIR /app
COPY package.json .
RUN npm install --no-audit --no-fund
COPY . .
CMD ["node_modules/.bin/vite", "--host"]
