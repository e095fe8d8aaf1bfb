apiVersion: v2
name: shop
description: A small shop and its database
version: 0.1.0
