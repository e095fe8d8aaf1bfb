"""Why did this test fail?"""
