from .kb.entity import Entity
